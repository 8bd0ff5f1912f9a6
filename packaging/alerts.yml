# Alert rules for Prometheus. They take all Regents that it scrapes for those of one cluster; with
# several clusters, add your cluster's label to each `sum`, `count` and `absent`.
groups:
  - name: regent
    rules:
      - alert: RegentNotActive
        expr: sum(regent_ready * kafka_controller_kafkacontroller_activecontrollercount) == 0 or absent(regent_ready)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No Regent is both active and ready
          description: Ask each Regent's /readyz. A broker may have the role, or nobody.

      - alert: RegentTwoControllers
        expr: sum(kafka_controller_kafkacontroller_activecontrollercount) > 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: More than one node takes itself for the controller
          description: Only the one in /controller can write. Restart the other.

      - alert: RegentNoStandby
        expr: sum(regent_ready) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No second Regent is ready to take over

      - alert: RegentNotReady
        expr: regent_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not ready"
          description: Its /readyz says why.

      - alert: RegentElectedOften
        expr: sum(increase(regent_terms_total[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: The controller's role keeps changing hands
          description: The logs say why each term ended.

      - alert: RegentPartitionsOffline
        expr: kafka_controller_kafkacontroller_offlinepartitionscount > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Partitions without a leader: {{ $value }}"
          description: "`regent status` lists them, and `regent why` says what would free each."

      - alert: RegentUncleanElection
        expr: increase(kafka_controller_controllerstats_uncleanleaderelections_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: A replica outside the ISR was made leader, so records may be lost
          description: The log names each partition.

      - alert: RegentPartitionsUnderReplicated
        expr: regent_under_replicated_partitions > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Partitions with a replica out of sync: {{ $value }}"
          description: "`regent status` lists them."

      - alert: RegentBrokerUnreachable
        expr: regent_channel_failed_attempts > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Broker {{ $labels.broker_id }} is registered, and Regent cannot reach it"

      - alert: RegentBrokerRefuses
        expr: regent_channel_refused_partitions > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Broker {{ $labels.broker_id }} refuses the roles that it is given"
          description: "`regent status` shows its latest error."

      - alert: RegentBrokerSilent
        expr: regent_channel_unanswered_seconds > 60
        labels: {severity: critical}
        annotations:
          summary: "Broker {{ $labels.broker_id }} is registered, and does not answer"

      - alert: RegentBrokerBehind
        expr: regent_channel_queued_partitions > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Broker {{ $labels.broker_id }} is not keeping up with the controller"

      - alert: RegentQueueLong
        expr: kafka_controller_controllereventmanager_eventqueuesize > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Events are waiting for the controller
          description: Look at ZooKeeper's latency first.

      - alert: RegentZnodesSetAside
        expr: regent_znodes_set_aside > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Znodes that Regent cannot use: {{ $value }}"
          description: "`regent status` names each, with the cause."

      - alert: RegentDeletionStuck
        expr: kafka_controller_kafkacontroller_topicstodeletecount > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Topics have been awaiting deletion for an hour
          description: "`regent why` says what each waits for."

      - alert: RegentInternalFault
        expr: increase(regent_refused_transitions_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A state machine refused a change, which is a fault in Regent
          description: Keep the log, and report it.
