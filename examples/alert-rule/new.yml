groups:
  - name: shop
    rules:
      - alert: HighErrorRatio
        expr: error_ratio > 0.025
        for: 3m
