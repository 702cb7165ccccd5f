import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
customers = pd.read_csv("customers.csv", dtype={"postcode": str})
joined = orders.merge(customers, on="customer", how="outer", indicator=True, validate="many_to_one")
print(joined["_merge"].value_counts(), joined.groupby("segment", dropna=False)["units"].sum())
