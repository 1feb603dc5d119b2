# For `promtool test rules`: each alert fires where it should, and for no healthy node.
rule_files: [../../examples/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'cleanstep_stuck{node="n1",cause="fuse",mount="/data"}', values: 1x20}
      - {series: 'cleanstep_stuck{node="n2",cause="fuse",mount="/data"}', values: 2x5 stale}
      - {series: 'cleanstep_stuck{node="n3",cause="fuse",mount="/data"}', values: 1x5 stale}
      - {series: 'cleanstep_stuck{node="n4",cause="fuse",mount="/home"}', values: 9x5 stale}
      - {series: 'cleanstep_blocked{node="n1",cause="fuse",mount="/data"}', values: 1x20}
      - {series: 'cleanstep_blocked{node="n2",cause="fuse",mount="/data"}', values: 1x5 stale}
      - {series: 'cleanstep_stays_drained{node="n1"}', values: 0x20}
      - {series: 'cleanstep_stays_drained{node="n2"}', values: 1x20}
      - {series: 'cleanstep_warden_up{node="n1"}', values: 1x20}
      - {series: 'cleanstep_warden_up{node="n2"}', values: 0x20}
      - {series: 'cleanstep_oldest_held_script_timestamp_seconds{node="n1"}', values: 0x20}
      - {series: 'cleanstep_oldest_held_script_timestamp_seconds{node="n2"}', values: 0+60x20}
      - {series: 'cleanstep_oldest_slow_timestamp_seconds{node="n1"}', values: 0+60x20}
      - {series: 'cleanstep_oldest_slow_timestamp_seconds{node="n2"}', values: 0x20}
      - {series: 'cleanstep_damaged_files{node="n1"}', values: 0x20}
      - {series: 'cleanstep_settings_problems{node="n1"}', values: 0x20}
      - {series: 'cleanstep_spool_full{node="n1"}', values: 0x20}
      - {series: 'cleanstep_damaged_files{node="n2"}', values: 0x20}
      - {series: 'cleanstep_settings_problems{node="n2"}', values: 1x20}
      - {series: 'cleanstep_spool_full{node="n2"}', values: 0x20}
      - {series: 'node_textfile_mtime_seconds{instance="n1",file="/var/cleanstep.prom"}', values: 0+60x20}
      - {series: 'node_textfile_mtime_seconds{instance="n2",file="/var/cleanstep.prom"}', values: 0x20}
    alert_rule_test:
      - eval_time: 2m
        alertname: CleanstepMountBlocksManyNodes
        exp_alerts:
          - exp_labels: {severity: critical, mount: /data}
            exp_annotations: {summary: /data blocks jobs on 3 nodes}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, node, instance) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="CleanstepStepStuck",node="n1"}', value: 1}
          - {labels: '{alertname="CleanstepRunningJobBlocked",node="n1"}', value: 1}
          - {labels: '{alertname="CleanstepNodeStaysDrained",node="n2"}', value: 1}
          - {labels: '{alertname="CleanstepWardenDown",node="n2"}', value: 1}
          - {labels: '{alertname="CleanstepScriptHeld",node="n1"}', value: 1}
          - {labels: '{alertname="CleanstepJobWaits",node="n2"}', value: 1}
          - {labels: '{alertname="CleanstepNeedsRepair",node="n2"}', value: 1}
          - {labels: '{alertname="CleanstepMetricsStale",instance="n2"}', value: 1}
