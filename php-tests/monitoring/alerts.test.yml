# For `promtool test rules`: a quiet machine raises nothing, and each kind of trouble raises its own alert.
rule_files:
  - ../../examples/prometheus/alerts.yml

tests:
  - interval: 1m
    input_series:
      - {series: 'distlock_events_total{instance="quiet",backend="redis",type="acquired"}', values: 0+100x15}
      - {series: 'distlock_events_total{instance="quiet",backend="redis",type="timeout"}', values: 0+1x15}
      - {series: 'distlock_events_total{instance="quiet",backend="redis",type="busy"}', values: 0+100x15}
      - {series: 'distlock_events_total{instance="quiet",backend="redis",type="lost"}', values: 3+0x15}
      - {series: 'distlock_events_total{instance="quiet",backend="redis",type="error"}', values: 0+0x13 1 1}
      - {series: 'distlock_oldest_wait_seconds{instance="quiet",backend="redis"}', values: 2+0x15}
      - {series: 'distlock_oldest_hold_seconds{instance="quiet",backend="redis"}', values: 60+0x15}
      - {series: 'distlock_unlisted_total{instance="quiet"}', values: 0+0x15}

      - {series: 'distlock_events_total{instance="lost",backend="redis",type="lost"}', values: 0+0x13 1 1}
      - {series: 'distlock_events_total{instance="down",backend="redis",type="error"}', values: 0+5x15}
      - {series: 'distlock_oldest_wait_seconds{instance="stuck",backend="redis"}', values: 0+60x15}
      - {series: 'distlock_oldest_hold_seconds{instance="long",backend="redis"}', values: 3000+60x15}
      - {series: 'distlock_events_total{instance="hot",backend="redis",type="acquired"}', values: 0+100x15}
      - {series: 'distlock_events_total{instance="hot",backend="redis",type="shed"}', values: 0+50x15}
      - {series: 'distlock_unlisted_total{instance="full"}', values: 0+1x15}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="DistlockHoldLost",instance="lost"}', value: 1}
          - {labels: '{alertname="DistlockBackendFailing",instance="down"}', value: 1}
          - {labels: '{alertname="DistlockWaitStuck",instance="stuck"}', value: 1}
          - {labels: '{alertname="DistlockHoldLong",instance="long"}', value: 1}
          - {labels: '{alertname="DistlockCallersTurnedAway",instance="hot"}', value: 1}
          - {labels: '{alertname="DistlockActivityTableFull",instance="full"}', value: 1}
