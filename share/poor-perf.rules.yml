# Prometheus alert rules for poor-perf --metrics; see poor-perf.service(8).
groups:
  - name: poor-perf
    rules:
      - alert: CpuStalled
        # increase() misses the first stall of a cause if its series begins at 1.
        # With the cause self, only the watchdog was held up.
        expr: |
          increase(poor_perf_stalls_total{cause!="self"}[10m]) > 0
          or (
            poor_perf_stalls_total{cause!="self"} > 0
            unless poor_perf_stalls_total offset 10m
            and ignoring (cpu, cause) poor_perf_last_update_timestamp_seconds offset 10m
          )
        labels:
          severity: warning
        annotations:
          summary: "CPU {{ $labels.cpu }} of {{ $labels.instance }} stalled ({{ $labels.cause }})"
          description: "There, run: poor-perf report why /var/log/poor-perf/profile.txt"

      - alert: CpuStarved
        expr: poor_perf_starved == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "CPU {{ $labels.cpu }} of {{ $labels.instance }} has been starved for minutes"
          description: "There, run: poor-perf report why /var/log/poor-perf/profile.txt"

      - alert: CpuOftenLate
        expr: |
          histogram_quantile(0.99, rate(poor_perf_heartbeat_lateness_seconds_bucket[10m])) > 0.1
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "CPU {{ $labels.cpu }} of {{ $labels.instance }} often keeps tasks waiting"
          description: "Over 1% of heartbeats are 100 ms late; a lower threshold would profile them."

      - alert: ThreadNearDeadline
        expr: |
          rate(poor_perf_cycles_near_deadline_total[10m]) / rate(poor_perf_cycle_seconds_count[10m]) > 0.001
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.thread }} on {{ $labels.instance }} comes near its deadline"
          description: "Over 0.1% of its cycles take over 80% of it. SIGUSR2 logs their figures."

      - alert: PoorPerfSilent
        # The file outlives the watchdog, so its age is what tells.
        expr: time() - poor_perf_last_update_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "poor-perf on {{ $labels.instance }} has stopped watching"
          description: "There, run: systemctl status poor-perf"

      - alert: PoorPerfBlind
        # Every start is blind for a moment, which is not worth an alert.
        expr: |
          increase(poor_perf_blind_seconds_total{reason!="start"}[1h]) > 0
          or increase(poor_perf_blind_seconds_total{reason="start"}[1h]) > 10
        labels:
          severity: warning
        annotations:
          summary: "poor-perf on {{ $labels.instance }} may have missed stalls ({{ $labels.reason }})"
          description: "There, run: poor-perf report why --since 1h /var/log/poor-perf/profile.txt"

      - alert: PoorPerfFailing
        expr: increase(poor_perf_failures_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "poor-perf on {{ $labels.instance }} failed to record or write a session"
          description: "There, run: journalctl -u poor-perf"

      - alert: PoorPerfOverBudget
        expr: increase(poor_perf_unprofiled_stalls_total[1h]) > 0
        labels:
          severity: info
        annotations:
          summary: "poor-perf on {{ $labels.instance }} left stalls unprofiled"
          description: "They came faster than cooldown or max-sessions allows."

      - alert: PoorPerfLosingSamples
        expr: increase(poor_perf_lost_samples_total[1h]) > 0
        labels:
          severity: info
        annotations:
          summary: "perf on {{ $labels.instance }} lost samples"
          description: "Lower the frequency, or use frame pointers rather than DWARF for stacks."
