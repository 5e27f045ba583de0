# For `promtool test rules`: one server is well, and the other has every trouble.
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
    promql_expr_test:
      - expr: count by (instance, alertstate) (ALERTS)
        eval_time: 25m
        exp_samples: [{labels: '{instance="ill",alertstate="firing"}', value: 14}]
