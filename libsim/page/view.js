// What the reader has chosen to see. It is kept in the address, so a link shows the same.

const chosen = new URLSearchParams(location.hash.slice(1));

export const view = {
  /** On paper, long lists are not cut as short. */
  isPrinting: false,
  get: (name) => chosen.get(name) ?? "",
  set(name, value) {
    if (value) chosen.set(name, value);
    else chosen.delete(name);
    history.replaceState(null, "", `#${chosen}`);
  },
};

addEventListener("hashchange", () => location.reload());
