import numpy as np
import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
sizes = pd.Categorical(np.select([orders["units"] < 10, orders["units"] < 30], ["S", "M"], "L"), list("SML"), True)
typed = orders.convert_dtypes().assign(size=sizes)
print(typed.groupby("size")[["units", "discount"]].agg(["sum", "count"]).round(4), typed.dtypes)
print(orders["units"].repeat(orders["units"] % 3).sum(), np.repeat([7, 8], [2, 3]), np.take([5, 6, 7], [2, 0]))
