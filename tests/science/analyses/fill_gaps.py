import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
discount = orders["discount"]
by_region = discount.fillna(discount.groupby(orders["region"]).transform("median"))
print(pd.DataFrame({"median": by_region, "line": discount.interpolate(), "last": discount.ffill()}).describe())
