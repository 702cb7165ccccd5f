import numpy as np
import pandas as pd

months, rate = np.arange(1, 361), 0.045 / 12
payment = 350_000 * rate / (1 - (1 + rate) ** -360)
balance = 350_000 * (1 + rate) ** months - payment * ((1 + rate) ** months - 1) / rate
print(round(payment, 6), pd.Series(balance, months).iloc[::72].round(4), np.sort(np.roots([-100, 60, 60])))
