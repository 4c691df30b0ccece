# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a restart is no outage, but minutes of silence are
    interval: 1m
    input_series:
      - {series: 'up{job="paperpace", instance="a"}', values: 1 0 1 0x5}
    alert_rule_test:
      - {alertname: DaemonDown, eval_time: 1m}
      - alertname: DaemonDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: paperpace, instance: a, severity: critical}
            exp_annotations:
              summary: a does not answer.
              action: Read the daemon's log; after bad settings, its last line names the key.

  - name: a stream that never gets a bar
    interval: 1m
    input_series:
      - {series: 'paperpace_bars_total{exchange="x", symbol="A/B", timeframe="1m"}', values: 0x15}
      - {series: 'paperpace_bars_total{exchange="y", symbol="A/B", timeframe="1m"}', values: 0x5 326x9}
    alert_rule_test:
      - {alertname: StreamNotStarted, eval_time: 5m}
      - alertname: StreamNotStarted
        eval_time: 15m
        exp_alerts:
          - exp_labels: {exchange: x, symbol: A/B, timeframe: 1m, severity: critical}
            exp_annotations:
              summary: A/B 1m has had no bar from x.
              action: Read the stream's error in /api/status; the exchange may refuse this country.

  - name: a stall depends on the timeframe, and catching up is none
    interval: 1m
    input_series:
      - {series: 'paperpace_last_bar_timestamp_seconds{exchange="x", symbol="A/B", timeframe="1m"}', values: 0x140}
      - {series: 'paperpace_bar_period_seconds{exchange="x", symbol="A/B", timeframe="1m"}', values: 60x140}
      - {series: 'paperpace_stream_state{exchange="x", symbol="A/B", timeframe="1m", state="stalled"}', values: 1x20 0x119}
      - {series: 'paperpace_stream_state{exchange="x", symbol="A/B", timeframe="1m", state="catching_up"}', values: 0x20 1x119}
      - {series: 'paperpace_last_bar_timestamp_seconds{exchange="x", symbol="A/B", timeframe="1h"}', values: 0x140}
      - {series: 'paperpace_bar_period_seconds{exchange="x", symbol="A/B", timeframe="1h"}', values: 3600x140}
      - {series: 'paperpace_stream_state{exchange="x", symbol="A/B", timeframe="1h", state="live"}', values: 1x140}
    alert_rule_test:
      - {alertname: StreamStalled, eval_time: 5m}
      - alertname: StreamStalled
        eval_time: 7m
        exp_alerts:
          - exp_labels: {exchange: x, symbol: A/B, timeframe: 1m, severity: critical}
            exp_annotations:
              summary: A/B 1m is overdue from x.
              action: &stalled Read the stream's error in /api/status; missed bars are fetched when it recovers.
      - {alertname: StreamStalled, eval_time: 130m}
      - alertname: StreamStalled
        eval_time: 132m
        exp_alerts:
          - exp_labels: {exchange: x, symbol: A/B, timeframe: 1h, severity: critical}
            exp_annotations: {summary: A/B 1h is overdue from x., action: *stalled}

  - name: a stream or a strategy fails
    interval: 1m
    input_series:
      - {series: 'paperpace_stream_state{exchange="x", symbol="A/B", timeframe="1m", state="live"}', values: 1 0}
      - {series: 'paperpace_stream_state{exchange="x", symbol="A/B", timeframe="1m", state="failed"}', values: 0 1}
      - {series: 'paperpace_strategy_failed{symbol="A/B", timeframe="1m", strategy="s"}', values: 0 1}
    alert_rule_test:
      - {alertname: StreamFailed, eval_time: 0m}
      - {alertname: StrategyFailed, eval_time: 0m}
      - alertname: StreamFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {exchange: x, symbol: A/B, timeframe: 1m, state: failed, severity: critical}
            exp_annotations:
              summary: A/B 1m on x has stopped for good.
              action: Mend what the stream's error in /api/status names, then restart the daemon.
      - alertname: StrategyFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {symbol: A/B, timeframe: 1m, strategy: s, severity: warning}
            exp_annotations:
              summary: s has stopped forecasting A/B 1m.
              action: Read the strategy's error in /api/status; the other strategies go on.

  - name: the journal and the broker may each fail briefly
    interval: 1m
    input_series:
      - {series: 'paperpace_journal_writable{instance="a"}', values: 1 0 1 0x10}
      - {series: 'paperpace_mqtt_connected{instance="a"}', values: 1 0 1 0x10}
    alert_rule_test:
      - {alertname: JournalFailing, eval_time: 1m}
      - {alertname: BrokerLost, eval_time: 7m}
      - alertname: JournalFailing
        eval_time: 4m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: a cannot write its journal.
              action: Free disk space, or mend the permissions of the data folder.
      - alertname: BrokerLost
        eval_time: 8m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: a has no MQTT broker.
              action: Read the reason in the daemon's log; the experiment goes on, but events are lost.

  - name: the host's clock is ahead
    interval: 1m
    input_series:
      - {series: 'paperpace_clock_offset_seconds{instance="a", exchange="x"}', values: -30+0x15}
      - {series: 'paperpace_clock_offset_seconds{instance="b", exchange="x"}', values: 1x15}
    alert_rule_test:
      - alertname: ClockOffset
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, exchange: x, severity: warning}
            exp_annotations:
              summary: The clocks of a and x are 30 s apart.
              action: Turn on NTP on the host; bars close by the exchange's clock, but graphs and alerts use the host's.

  - name: only a new revision counts
    interval: 1m
    input_series:
      - {series: 'paperpace_revised_bars_total{exchange="x", symbol="A/B", timeframe="1m"}', values: 7x10 8x80}
    alert_rule_test:
      - {alertname: BarsRevised, eval_time: 10m}
      - alertname: BarsRevised
        eval_time: 11m
        exp_alerts:
          - exp_labels: {exchange: x, symbol: A/B, timeframe: 1m, severity: warning}
            exp_annotations:
              summary: x changed A/B 1m bars after they were used.
              action: If it recurs, raise settle_seconds for this exchange.
      - {alertname: BarsRevised, eval_time: 80m}

  - name: a leak shows, in the history or in live bars alone, and luck and skill do not
    interval: 1m
    input_series:
      - {series: 'paperpace_moved_total{symbol="A/B", timeframe="1m", strategy="lucky"}', values: 10x1450}
      - {series: 'paperpace_moved_correct_total{symbol="A/B", timeframe="1m", strategy="lucky"}', values: 10x1450}
      - {series: 'paperpace_moved_total{symbol="A/B", timeframe="1m", strategy="skilled"}', values: 500000+100x1450}
      - {series: 'paperpace_moved_correct_total{symbol="A/B", timeframe="1m", strategy="skilled"}', values: 290000+58x1450}
      - {series: 'paperpace_stream_flag{symbol="A/B", timeframe="1m", flag="too_good"}', values: 1x20 0x1429}
      - {series: 'paperpace_stream_flag{symbol="A/B", timeframe="1m", flag="flat_market"}', values: 1x1450}
      - {series: 'paperpace_moved_total{symbol="A/B", timeframe="1m", strategy="lately"}', values: 500000+1x1450}
      - {series: 'paperpace_moved_correct_total{symbol="A/B", timeframe="1m", strategy="lately"}', values: 250000+1x1450}
    alert_rule_test:
      - alertname: AccuracyTooGood
        eval_time: 10m
        exp_alerts:
          - exp_labels: {symbol: A/B, timeframe: 1m, flag: too_good, severity: critical}
            exp_annotations:
              summary: Forecasts of A/B 1m are right too often.
              action: &leak Suspect a leak; download the same bars afresh, replay them and compare.
      - alertname: AccuracyTooGood
        eval_time: 1450m
        exp_alerts:
          - exp_labels: {symbol: A/B, timeframe: 1m, strategy: lately, severity: critical}
            exp_annotations: {summary: Forecasts of A/B 1m are right too often., action: *leak}
