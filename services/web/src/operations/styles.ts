// These styles arrive with the page's code, so that the board does not load them.
import plots from 'uplot/dist/uPlot.min.css' with { type: 'text' };

import page from '../styles/operations.css' with { type: 'text' };

const sheet = new CSSStyleSheet();
sheet.replaceSync(plots + page);
document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
