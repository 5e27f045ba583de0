# For `promtool test rules`: one server is well, one is idle, and one has every trouble.
rule_files: [../../../packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="orderbase",instance="well"}', values: 1x30}
      - {series: 'up{job="orderbase",instance="ill"}', values: 0x30}
      - {series: 'orderbase_ready{instance="well"}', values: 1x30}
      - {series: 'orderbase_ready{instance="ill"}', values: 0x30}
      - {series: 'orderbase_verify_differences{instance="well"}', values: 0x30}
      - {series: 'orderbase_verify_differences{instance="ill"}', values: 1x30}
      - {series: 'orderbase_requests_total{instance="well",code="ok"}', values: 0+100x30}
      - {series: 'orderbase_requests_total{instance="well",code="not_found"}', values: 0+100x30}
      - {series: 'orderbase_requests_total{instance="ill",code="ok"}', values: 0+100x30}
      - {series: 'orderbase_requests_total{instance="ill",code="overloaded"}', values: 0+2x30}
      - {series: 'orderbase_reload_failed{instance="well"}', values: 0x30}
      - {series: 'orderbase_reload_failed{instance="ill"}', values: 1x30}
      - {series: 'orderbase_database_up{instance="well"}', values: 1x30}
      - {series: 'orderbase_database_up{instance="ill"}', values: 0x30}
      - {series: 'orderbase_disk_size_bytes{instance="well"}', values: 100x30}
      - {series: 'orderbase_disk_free_bytes{instance="well"}', values: 11x30}
      - {series: 'orderbase_disk_size_bytes{instance="ill"}', values: 100x30}
      - {series: 'orderbase_disk_free_bytes{instance="ill"}', values: 9x30}
      - {series: 'orderbase_recoveries_total{instance="well"}', values: 0x30}
      - {series: 'orderbase_recoveries_total{instance="ill"}', values: 0x10 1x19}
      - series: 'orderbase_request_duration_seconds_bucket{instance="ill",route="/v1/orders/{id}",le="0.25"}'
        values: 0+90x30
      - series: 'orderbase_request_duration_seconds_bucket{instance="ill",route="/v1/orders/{id}",le="1"}'
        values: 0+100x30
      - series: 'orderbase_request_duration_seconds_bucket{instance="ill",route="/v1/orders/{id}",le="+Inf"}'
        values: 0+100x30
      - {series: 'orderbase_relay_lag_seconds{instance="well"}', values: 1x30}
      - {series: 'orderbase_relay_lag_seconds{instance="ill"}', values: 11x30}
      - {series: 'orderbase_backoffice_lag_seconds{instance="well"}', values: 1x30}
      - {series: 'orderbase_backoffice_following{instance="well"}', values: 1x30}
      - {series: 'orderbase_backoffice_following{instance="ill"}', values: 0x30}
      - {series: 'orderbase_kafka_moving{instance="well"}', values: 1x30}
      - {series: 'orderbase_kafka_lag_seconds{instance="ill"}', values: 61x30}
      - {series: 'orderbase_kafka_loss{instance="well"}', values: 0x30}
      - {series: 'orderbase_kafka_loss{instance="ill"}', values: 1x30}
      - {series: 'orderbase_kafka_set_aside_total{instance="well"}', values: 0x30}
      - {series: 'orderbase_kafka_set_aside_total{instance="ill"}', values: 0x10 1x19}
      - {series: 'orderbase_replica_has_leader{instance="well"}', values: 1x30}
      - {series: 'orderbase_replica_has_leader{instance="ill"}', values: 0x30}
      - {series: 'orderbase_replica_members{instance="well"}', values: 2x30}
      - {series: 'orderbase_replica_members{instance="ill"}', values: 1x30}
      - {series: 'orderbase_replica_lag_seconds{instance="well"}', values: 1x30}
      - {series: 'orderbase_replica_lag_seconds{instance="ill"}', values: 6x30}
      - {series: 'orderbase_replica_mended_commits_total{instance="well"}', values: 0x30}
      - {series: 'orderbase_replica_mended_commits_total{instance="ill"}', values: 0x10 1x19}
      - {series: 'orderbase_log_oldest_entry_age_seconds{instance="well"}', values: 172800x30}
      - {series: 'orderbase_log_oldest_entry_age_seconds{instance="ill"}', values: 260000x30}
      - {series: 'orderbase_log_entries{instance="well"}', values: 5000x30}
      - {series: 'orderbase_log_entries{instance="ill"}', values: 5000x30}
      - {series: 'orderbase_log_oldest_entry_age_seconds{instance="idle"}', values: 999999x30}
      - {series: 'orderbase_log_entries{instance="idle"}', values: 1x30}
      - {series: 'orderbase_replica_standing{instance="well",standing="agrees"}', values: 1x30}
      - {series: 'orderbase_replica_standing{instance="well",standing="diverged"}', values: 0x30}
      - {series: 'orderbase_replica_standing{instance="ill",standing="ahead"}', values: 1x30}
      - {series: 'orderbase_replica_standing{instance="ill",standing="diverged"}', values: 1x30}
    promql_expr_test:
      - expr: count by (instance, alertstate) (ALERTS)
        eval_time: 25m
        exp_samples: [{labels: '{instance="ill",alertstate="firing"}', value: 21}]
