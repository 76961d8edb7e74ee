// xterm.js writes <style> elements and style attributes, which the content security policy forbids.
// While it is in use, the elements that it creates do the same through the CSS object model, which
// the policy allows. Its `documentOverride` option would be neater, but its scroll bar ignores that.

function setAttribute(this: HTMLElement, name: string, value: string) {
  if (name === 'style') {
    this.style.cssText = value;
  } else {
    HTMLElement.prototype.setAttribute.call(this, name, value);
  }
}

function createElement(tag: string): HTMLElement {
  const create = Document.prototype.createElement.bind(document);
  if (tag !== 'style') {
    return Object.assign(create(tag), { setAttribute });
  }
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  return Object.defineProperty(create('template'), 'textContent', {
    set: (rules: string) => sheet.replaceSync(rules),
  });
}

/** Returns the function that undoes it. The app shows one terminal at a time. */
export function redirectInlineStyles(): () => void {
  Object.assign(document, { createElement });
  return () => {
    Reflect.deleteProperty(document, 'createElement');
    document.adoptedStyleSheets = [];
  };
}
