// The web proxy runs this before an application's own scripts. It stands in for what the
// sandbox takes away. It protects nothing: the browser and the proxy do that.
(() => {
  const { plain, withPass } = document.currentScript.dataset;

  const addPass = (address) => {
    try {
      const url = new URL(address, document.baseURI);
      if (url.host === location.host && url.pathname.startsWith(plain)) {
        url.pathname = withPass + url.pathname.slice(plain.length);
        return url.href;
      }
    } catch {
      // Whoever is given the address reports it.
    }
    return address;
  };

  const { open } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, address, ...rest) {
    return open.call(this, method, addPass(address), ...rest);
  };
  const { fetch } = window;
  window.fetch = (target, options) =>
    fetch(target instanceof Request ? new Request(addPass(target.url), target) : addPass(target), options);

  for (const [{ prototype }, name] of [[HTMLScriptElement, "src"], [HTMLImageElement, "src"], [HTMLLinkElement, "href"]]) {
    const { get, set } = Object.getOwnPropertyDescriptor(prototype, name);
    Object.defineProperty(prototype, name, { get, set(address) { set.call(this, addPass(address)); } });
    prototype.setAttribute = function (key, value) {
      Element.prototype.setAttribute.call(this, key, key === name ? addPass(value) : value);
    };
  }

  // A sandboxed page has no storage. Its window's name lasts from one page to the next.
  const stored = window.name.startsWith(plain) ? JSON.parse(window.name.slice(plain.length)) : {};
  for (const name of ["localStorage", "sessionStorage"]) {
    const items = new Map(stored[name]);
    const save = () => {
      stored[name] = [...items];
      window.name = plain + JSON.stringify(stored);
    };
    Object.defineProperty(window, name, {
      value: {
        get length() { return items.size; },
        key: (index) => [...items.keys()][index] ?? null,
        getItem: (key) => items.get(String(key)) ?? null,
        setItem(key, value) { items.set(String(key), String(value)); save(); },
        removeItem(key) { items.delete(String(key)); save(); },
        clear() { items.clear(); save(); },
      },
    });
  }
  Object.defineProperty(document, "cookie", { get: () => "", set() {} });
})();
