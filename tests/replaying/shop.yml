# Rules for a made-up shop, in the shapes that SLO generators and cluster monitoring use.
groups:
  - name: slo-ratios
    rules:
      - record: slo:errors:ratio_rate5m
        expr: |
          (sum(rate(requests_total{job="api",code=~"5.."}[5m])))
          /
          (sum(rate(requests_total{job="api"}[5m])))
        labels: {slo: api-availability, span: 5m}
      - record: slo:errors:ratio_rate5m
        expr: sum(rate(requests_total{verb="POST",code=~"5.."}[5m])) / sum(rate(requests_total{verb="POST"}[5m]))
        labels: {slo: checkout, span: 5m}
      - record: slo:errors:ratio_rate30m
        expr: sum(rate(requests_total{job="api",code=~"5.."}[30m])) / sum(rate(requests_total{job="api"}[30m]))
        labels: {slo: api-availability, span: 30m}
      - record: slo:errors:ratio_rate1h
        expr: |
          sum_over_time(slo:errors:ratio_rate5m{slo="api-availability"}[1h])
          / ignoring (span)
          count_over_time(slo:errors:ratio_rate5m{slo="api-availability"}[1h])
        labels: {span: 1h}
  - name: slo-budget
    rules:
      - record: slo:objective:ratio
        expr: vector(0.999)
        labels: {slo: api-availability}
      - record: slo:budget:ratio
        expr: 1 - slo:objective:ratio
      - record: slo:burn:ratio
        expr: slo:errors:ratio_rate5m / on(slo) group_left slo:budget:ratio
  - name: slo-alerts
    rules:
      - alert: ApiBudgetBurn
        expr: |
          (
              max(slo:errors:ratio_rate5m{slo="api-availability"} > (14.4 * 0.001)) without (span)
              and
              max(slo:errors:ratio_rate1h{slo="api-availability"} > (14.4 * 0.001)) without (span)
          )
          or
          (
              max(slo:errors:ratio_rate5m{slo="api-availability"} > (6 * 0.001)) without (span)
              and
              max(slo:errors:ratio_rate30m{slo="api-availability"} > (6 * 0.001)) without (span)
          )
        labels: {severity: page}
      - alert: ApiBudgetBurn
        expr: slo:burn:ratio > 3 and ignoring(span) slo:errors:ratio_rate1h > 3 * 0.001
        for: 15m
        labels: {severity: ticket}
      - alert: CheckoutRatioMissing
        expr: absent_over_time(slo:errors:ratio_rate30m{slo="checkout"}[10m]) or absent(slo:burn:ratio{slo="checkout"})
        for: 2m
  - name: cluster
    rules:
      - record: namespace_pod:owner:info
        expr: max by (namespace, pod, workload) (label_replace(pod_owner, "workload", "$1", "owner", "(.*)-[^-]+"))
      - alert: PodCrashing
        expr: max_over_time(pod_waiting[5m]) * on (namespace, pod) group_left (workload) topk by (pod) (1, namespace_pod:owner:info) >= 1
        for: 15m
        labels: {severity: warning, route: "{{ $labels.namespace }}/{{ $labels.workload }}"}
      - alert: TargetsDown
        expr: 100 * (count(up == 0) BY (job, namespace) / count(up) BY (job, namespace)) > 10
        for: 1m
        keep_firing_for: 5m
      - alert: Heartbeat
        expr: vector(1)
        labels: {severity: none}
