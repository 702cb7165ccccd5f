// QuickJS's own `toLocale…` methods and `localeCompare` ignore `Intl`. These use it, as Node's do.

function replace(prototype, name, value) {
  Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
}

const { compare } = Intl.Collator.prototype;
/** In Unicode's order, in which they all come before digits and letters. */
const PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

function sortKey(text, ignorePunctuation) {
  const unaccented = String(text).normalize("NFD").replace(/\p{M}/gu, "");
  return unaccented.replace(/[ -/:-@[-`{-~]/g, (mark) => (ignorePunctuation ? "" : String.fromCharCode(1 + PUNCTUATION.indexOf(mark))));
}

// It is passed to `sort` on its own.
Object.defineProperty(Intl.Collator.prototype, "compare", {
  get() {
    const { sensitivity, numeric, ignorePunctuation } = this.resolvedOptions();
    const byLetters = new Intl.Collator("en", { sensitivity: "base", numeric });
    // Letters count first, then accents, and then lower case comes before upper.
    return (a, b) =>
      compare.call(byLetters, sortKey(a, ignorePunctuation), sortKey(b, ignorePunctuation)) ||
      (sensitivity === "base" ? 0 : compare.call(this, String(a).toLowerCase(), String(b).toLowerCase())) ||
      (["base", "accent"].includes(sensitivity) ? 0 : -compare.call(this, a, b));
  },
});

const plainOrder = new Intl.Collator().compare;

replace(String.prototype, "localeCompare", function (other, locales, options) {
  return (options ? new Intl.Collator(locales, options).compare : plainOrder)(this, other);
});

replace(Number.prototype, "toLocaleString", function (locales, options) {
  return new Intl.NumberFormat(locales, options).format(this.valueOf());
});

for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
  const withOptions = Date.prototype[name];
  replace(Date.prototype, name, function (locales, options) {
    return Number.isNaN(this.getTime()) ? "Invalid Date" : withOptions.call(this, locales, options ?? {});
  });
}

const { toString } = Date.prototype;

replace(Date.prototype, "toString", function () {
  return toString.call(this).replace(/GMT\+0000$/, "$& (Coordinated Universal Time)");
});
