# Prometheus alerts on `cleanstep metrics`, read through the textfile collector of node_exporter.
groups:
  - name: cleanstep
    rules:
      - alert: CleanstepMountBlocksManyNodes
        expr: count by (mount) (count by (mount, node) (cleanstep_stuck{mount!=""})) >= 3
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.mount }} blocks jobs on {{ $value }} nodes"

      - alert: CleanstepStepStuck
        expr: sum by (node, cause) (cleanstep_stuck) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A step on {{ $labels.node }} will not die ({{ $labels.cause }}): see cleanstep incidents"

      - alert: CleanstepRunningJobBlocked
        expr: sum by (node, cause, mount) (cleanstep_blocked) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "A running job on {{ $labels.node }} is blocked ({{ $labels.cause }} {{ $labels.mount }}): see cleanstep status"

      - alert: CleanstepNodeStaysDrained
        expr: cleanstep_stays_drained == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} is still drained, though its incident is over: see cleanstep nodes"

      - alert: CleanstepWardenDown
        expr: cleanstep_warden_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "No warden runs on {{ $labels.node }}: is slurmd up?"

      - alert: CleanstepScriptHeld
        expr: time() - cleanstep_oldest_held_script_timestamp_seconds > 900
        labels:
          severity: warning
        annotations:
          summary: "A prolog or epilog on {{ $labels.node }} has been held for 15 minutes: see cleanstep status"

      - alert: CleanstepJobWaits
        expr: time() - cleanstep_oldest_slow_timestamp_seconds > 900
        labels:
          severity: warning
        annotations:
          summary: "A job on {{ $labels.node }} has waited 15 minutes for a script or slurmstepd: see cleanstep status"

      - alert: CleanstepNeedsRepair
        expr: cleanstep_damaged_files + cleanstep_settings_problems + cleanstep_spool_full > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The records or settings on {{ $labels.node }} need repair: see cleanstep status"

      # The file keeps its last values when the command fails.
      - alert: CleanstepMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?cleanstep.prom"} > 600
        labels:
          severity: warning
        annotations:
          summary: "cleanstep metrics has not run on {{ $labels.instance }} for 10 minutes"
