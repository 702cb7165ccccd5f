import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
visits = orders.sort_values(["customer", "placed", "order"])
gap = visits.groupby("customer")["placed"].diff()
session = (gap.isna() | (gap > pd.Timedelta("20D"))).cumsum()
print(session.max(), gap.describe(), visits.groupby("customer").cumcount().max())
print(visits.duplicated(["customer", "product"]).sum(), len(visits.drop_duplicates("customer", keep="last")))
