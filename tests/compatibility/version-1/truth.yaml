format_version: 1
baseline: [{ start: 2026-03-14T00:00:00Z, end: 2026-03-14T00:30:00Z }]
events:
  - { id: cut-1, start: 2026-03-14T00:35:00Z, end: 2026-03-14T00:39:00Z, fault: latency, target: shop, symptoms: [{ dimensions: { service: shop } }] }
  - { id: cut-2, start: 2026-03-14T00:50:00Z, end: 2026-03-14T00:53:00Z, fault: errors, target: shop, symptoms: [{ dimensions: { service: shop } }] }
