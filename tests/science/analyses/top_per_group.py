import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
ranked = orders.sort_values(["unit_cents", "order"], ascending=False).groupby("product").head(2)
print(ranked.to_string(), orders["units"].rank(method="dense").max(), orders.nlargest(3, "unit_cents").index)
