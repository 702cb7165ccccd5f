import pandas as pd

records = [{"id": 2**40 + n, "user": {"name": f"u{n}"}, "items": [{"sku": k} for k in range(n)]} for n in range(4)]
flat = pd.json_normalize(records, "items", ["id", ["user", "name"]])
flat.to_json("flat.json", orient="records", lines=True)
print(pd.read_json("flat.json", lines=True), flat.to_csv(index=False))
