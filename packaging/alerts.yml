# Example alert rules for Prometheus, for a scrape job named orderbase. docs/monitoring.md describes
# the metrics.
groups:
  - name: orderbase
    rules:
      - alert: OrderbaseDown
        expr: up{job="orderbase"} == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: OrderbaseTakesNoWrites
        expr: orderbase_ready == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} takes no writes; /readyz says why"
      - alert: OrderbaseVerifyFoundDifferences
        expr: orderbase_verify_differences > 0
        labels: {severity: page}
        annotations:
          summary: "Lists or ledgers differ from the orders; run orderbase verify --repair"
      - alert: OrderbaseRequestsFail
        expr: >
          sum by (instance) (rate(orderbase_requests_total{code=~"overloaded|unavailable|disk_full|outcome_unknown"}[5m]))
          / sum by (instance) (rate(orderbase_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} answers over 1% of requests with 503"
      - alert: OrderbaseDatabaseDown
        expr: orderbase_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The database {{ $labels.database }} does not answer"
      - alert: OrderbaseHasNoLeader
        expr: orderbase_replica_has_leader == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} knows of no leader; /v1/cluster says why"
      - alert: OrderbaseHasTooFewReplicas
        expr: orderbase_replica_members < 2
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "No other replica runs beside {{ $labels.instance }}, so none could take over"
      - alert: OrderbaseReplicaLags
        expr: orderbase_replica_lag_seconds > 5
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} is too far behind the log to answer reads"
      - alert: OrderbaseCopyDiffersFromLog
        expr: orderbase_replica_standing{standing=~"ahead|diverged"} == 1
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The log has lost commits that {{ $labels.instance }} has; see docs/replicas.md"
      - alert: OrderbaseLogWasMended
        expr: increase(orderbase_replica_mended_commits_total[1h]) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} put back commits that the log had lost; check how its database syncs and replicates"
      # An idle store keeps its last entries however old they are.
      - alert: OrderbaseLogIsNotTrimmed
        expr: orderbase_log_oldest_entry_age_seconds > 3 * 86400 and orderbase_log_entries > 1000
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "No backup has trimmed the log of {{ $labels.instance }} for three days; run orderbase backup"
      - alert: OrderbaseDiskFillsUp
        expr: orderbase_disk_free_bytes / orderbase_disk_size_bytes < 0.1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The disk of {{ $labels.instance }} is over 90% full"
      - alert: OrderbaseDiskFailed
        expr: increase(orderbase_recoveries_total[1h]) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} has recovered from a failed write; check its disk"
      - alert: OrderbaseReloadFailed
        expr: orderbase_reload_failed == 1
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} still has its old tokens and certificate; its log says why"
      - alert: OrderbaseOrdersAreSlow
        expr: >
          histogram_quantile(0.99, sum by (instance, le)
          (rate(orderbase_request_duration_seconds_bucket{route=~"/v1/orders(/.id.)?"}[5m]))) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} takes over 250 ms for 1% of its orders"
      - alert: OrderbaseRelayLags
        expr: orderbase_relay_lag_seconds > 10
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Sellers' lists and balances on {{ $labels.database }} are behind"
      - alert: OrderbaseBackOfficeLags
        expr: orderbase_backoffice_lag_seconds > 300 or orderbase_backoffice_following == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Search and reports on {{ $labels.instance }} are behind"
      - alert: OrderbaseKafkaLags
        expr: orderbase_kafka_moving == 0 or orderbase_kafka_lag_seconds > 60 or orderbase_kafka_lag_messages > 1e6
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The topic {{ $labels.topic }} is behind; the console's System page says why"
      - alert: OrderbaseKafkaLoss
        expr: orderbase_kafka_loss == 1
        labels: {severity: page}
        annotations:
          summary: "Kafka has dropped orders of {{ $labels.topic }} that may be unread; the console's System page says which"
      - alert: OrderbaseKafkaSetAside
        expr: increase(orderbase_kafka_set_aside_total[1h]) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.topic }} has had dead letters or shortened orders"
