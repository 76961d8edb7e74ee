// xterm.js writes <style> elements and style attributes, which the content security policy forbids.
// It gets a document that does the same through the CSS object model, which the policy allows.

function styleElement(sheets: Set<CSSStyleSheet>): HTMLElement {
  const sheet = new CSSStyleSheet();
  sheets.add(sheet);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  return Object.defineProperty(document.createElement('template'), 'textContent', {
    set: (rules: string) => sheet.replaceSync(rules),
  });
}

function setAttribute(this: HTMLElement, name: string, value: string) {
  if (name === 'style') {
    this.style.cssText = value;
  } else {
    HTMLElement.prototype.setAttribute.call(this, name, value);
  }
}

export function documentWithoutInlineStyles(): { standIn: Document; dispose: () => void } {
  const sheets = new Set<CSSStyleSheet>();
  const createElement = (tag: string) =>
    tag === 'style'
      ? styleElement(sheets)
      : Object.assign(document.createElement(tag), { setAttribute });
  const standIn = new Proxy(document, {
    get(target, name): unknown {
      const value: unknown = Reflect.get(target, name);
      if (name === 'createElement') {
        return createElement;
      }
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
  const dispose = () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => !sheets.has(sheet));
  };
  return { standIn, dispose };
}
