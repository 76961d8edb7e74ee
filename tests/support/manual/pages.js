// The manual's pages, taken apart.
import fs from 'node:fs';
import path from 'node:path';

import { PROJECT_DIR } from '../paths.js';

const FENCE = /^ *```(\w*)\n([^]*?)^ *```$/gm;

/** A line of shell without its comment, and with TEXT for whatever is quoted but a plain word. */
export function bareWords(line) {
  const plain = (quoted) => quoted.match(/^.([\w/?=]+).$/)?.[1] ?? 'TEXT';
  return line.replace(/(?<=^|\s)#.*|'[^']*'|"[^"]*"/g, (text) =>
    text[0] === '#' ? '' : plain(text),
  );
}

/** A line goes on after a backslash, and inside quotes. */
function shellLines(language, text) {
  const lines = [];
  let isOpen = false;
  for (const line of text.split('\n')) {
    if (isOpen) {
      lines.push(`${lines.pop().replace(/\\$/, '')} ${line.trim()}`);
    } else if (language === 'sh' || line.startsWith('$ ')) {
      lines.push(line.replace(/^\$ /, '').trim());
    }
    isOpen = /\\$|['"]/.test(bareWords(lines.at(-1) ?? ''));
  }
  return lines.filter((line) => bareWords(line).trim() !== '');
}

function anchorOf(heading) {
  const words = heading.toLowerCase().replace(/[^\w -]/g, '');
  return words.replaceAll(' ', '-');
}

function readPage(name) {
  const text = fs.readFileSync(path.join(PROJECT_DIR, name), 'utf8');
  const prose = text.replace(FENCE, '');
  const captures = (pattern) => [...prose.matchAll(pattern)].map((match) => match[1]);
  const blocks = [...text.matchAll(FENCE)].filter(([, kind]) => ['sh', 'console'].includes(kind));
  return {
    name,
    lines: blocks.flatMap(([, language, body]) => shellLines(language, body)),
    spans: captures(/`([^`]+)`/g).map((span) => span.replace(/\s+/g, ' ')),
    links: captures(/]\(([^)\s]+)\)/g).filter((link) => !/^https?:/.test(link)),
    anchors: captures(/^#+ (.*)/gm).map(anchorOf),
  };
}

const topics = fs.readdirSync(path.join(PROJECT_DIR, 'docs')).filter((one) => one.endsWith('.md'));

/** Each as {name, lines, spans, links, anchors}: its lines of shell, inline code and local links. */
export const PAGES = ['README.md', ...topics.map((one) => `docs/${one}`), 'tests/README.md'].map(
  readPage,
);
