import numpy as np

days = np.arange(730)
signal = np.sin(2 * np.pi * days / 7) + 0.5 * np.cos(2 * np.pi * days / 365) + np.random.default_rng(6).normal(size=730)
power = np.abs(np.fft.rfft(signal))
print(np.fft.rfftfreq(730)[power.argmax()], power[:4], np.convolve(signal, np.ones(7) / 7, "valid")[:4])
