import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
month = orders["placed"].dt.year * 12 + orders["placed"].dt.month
first = month.groupby(orders["customer"]).transform("min")
active = orders.groupby([first.rename("cohort"), (month - first).rename("age")])["customer"].nunique().unstack()
print(active.div(active[0], axis=0).iloc[:5, :6].round(3))
