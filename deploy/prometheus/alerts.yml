groups:
  - name: paperpace
    rules:
      - alert: DaemonDown
        expr: up{job="paperpace"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          action: Read the daemon's log; after bad settings, its last line names the key.

      - alert: StreamNotStarted
        expr: paperpace_bars_total == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.symbol }} {{ $labels.timeframe }} has had no bar from {{ $labels.exchange }}."
          action: Read the stream's error in /api/status; the exchange may refuse this country.

      # The next bar closes two periods after the last one opened. It may then be three periods
      # late, but from one to ten minutes. Old bars are no stall while they keep coming.
      - alert: StreamStalled
        expr: |
          time() - paperpace_last_bar_timestamp_seconds
            > 2 * paperpace_bar_period_seconds + clamp(3 * paperpace_bar_period_seconds, 60, 600)
          and ignoring (state) paperpace_stream_state{state=~"live|stalled"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.symbol }} {{ $labels.timeframe }} is overdue from {{ $labels.exchange }}."
          action: Read the stream's error in /api/status; missed bars are fetched when it recovers.

      - alert: StreamFailed
        expr: paperpace_stream_state{state="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.symbol }} {{ $labels.timeframe }} on {{ $labels.exchange }} has stopped for good."
          action: Mend what the stream's error in /api/status names, then restart the daemon.

      - alert: StrategyFailed
        expr: paperpace_strategy_failed == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.strategy }} has stopped forecasting {{ $labels.symbol }} {{ $labels.timeframe }}."
          action: Read the strategy's error in /api/status; the other strategies go on.

      - alert: JournalFailing
        expr: paperpace_journal_writable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its journal."
          action: Free disk space, or mend the permissions of the data folder.

      - alert: BrokerLost
        expr: paperpace_mqtt_connected == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no MQTT broker."
          action: Read the reason in the daemon's log; the experiment goes on, but events are lost.

      - alert: ClockOffset
        expr: abs(paperpace_clock_offset_seconds) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The clocks of {{ $labels.instance }} and {{ $labels.exchange }} are {{ $value | humanize }} s apart."
          action: Turn on NTP on the host; bars close by the exchange's clock, but graphs and alerts use the host's.

      - alert: BarsRevised
        expr: increase(paperpace_revised_bars_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.exchange }} changed {{ $labels.symbol }} {{ $labels.timeframe }} bars after they were used."
          action: If it recurs, raise settle_seconds for this exchange.

      # A leak that only live bars have would be lost in a year of honest history. So the flag's
      # rule, over 60% right by a further four standard errors, also judges the last day and month.
      - alert: AccuracyTooGood
        expr: |
          paperpace_stream_flag{flag="too_good"} == 1
          or
          paperpace_moved_correct_total - paperpace_moved_correct_total offset 1d
            > 0.6 * (paperpace_moved_total - paperpace_moved_total offset 1d)
            + 2 * sqrt(paperpace_moved_total - paperpace_moved_total offset 1d)
          or
          paperpace_moved_correct_total - paperpace_moved_correct_total offset 30d
            > 0.6 * (paperpace_moved_total - paperpace_moved_total offset 30d)
            + 2 * sqrt(paperpace_moved_total - paperpace_moved_total offset 30d)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Forecasts of {{ $labels.symbol }} {{ $labels.timeframe }} are right too often."
          action: Suspect a leak; download the same bars afresh, replay them and compare.
