// Markdown becomes elements of a fixed set, never HTML, so there is nothing to sanitise.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';

import { StatusIcon, type StatusProps } from '../task/Status';
import { isWebAddress } from './wording';

/** Parsing takes more than linear time on some text, so longer text is shown as it is. */
const MAX_PARSED_CHARACTERS = 50_000;

const DONE: StatusProps = { tone: 'done', icon: 'done', words: 'Done' };
const TO_DO: StatusProps = { tone: 'idle', icon: 'idle', words: 'To do' };

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', nbsp: '\u00a0' };

function decodeEntities(text: string): string {
  return text.replace(/&([a-z]+);/g, (whole, name: string) =>
    Object.hasOwn(ENTITIES, name) ? (ENTITIES[name] ?? whole) : whole,
  );
}

function link(address: string, content: ComponentChildren) {
  return isWebAddress(address) ? (
    <a href={address} title={address} target="_blank" rel="noopener noreferrer">
      {content}
    </a>
  ) : (
    content
  );
}

function list({ ordered, start, items }: Tokens.List) {
  const entries = items.map((item) => (
    <li class={item.task ? 'to-do' : undefined}>
      {item.task && <StatusIcon {...(item.checked ? DONE : TO_DO)} />}
      {tree(item.tokens)}
    </li>
  ));
  return ordered ? <ol start={start || 1}>{entries}</ol> : <ul>{entries}</ul>;
}

function table({ header, rows }: Tokens.Table) {
  return (
    <div class="scrolls" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {header.map((cell) => (
              <th>{tree(cell.tokens)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td>{tree(cell.tokens)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function element(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'paragraph':
      return <p>{tree(token.tokens)}</p>;
    case 'heading':
      return token.depth <= 2 ? <h2>{tree(token.tokens)}</h2> : <h3>{tree(token.tokens)}</h3>;
    case 'blockquote':
      return <blockquote>{tree(token.tokens)}</blockquote>;
    case 'list':
      return list(token);
    case 'table':
      return table(token);
    case 'code':
      return <pre tabIndex={0}>{token.text}</pre>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'strong':
      return <strong>{tree(token.tokens)}</strong>;
    case 'em':
      return <em>{tree(token.tokens)}</em>;
    case 'del':
      return <del>{tree(token.tokens)}</del>;
    case 'link':
      return link(token.href, tree(token.tokens));
    case 'image':
      return link(token.href, token.text || 'image');
    case 'br':
      return <br />;
    case 'hr':
      return <hr />;
    case 'escape':
      return token.text;
    case 'text':
      return token.tokens ? tree(token.tokens) : decodeEntities(token.text);
    case 'html':
      return token.block ? <p class="plain">{token.raw}</p> : token.raw;
    default:
      return token.raw;
  }
}

function tree(tokens: Token[]): ComponentChildren {
  return tokens.map((token) => element(token as MarkedToken));
}

function parse(text: string): ComponentChildren {
  try {
    return (
      text.length <= MAX_PARSED_CHARACTERS && tree(Lexer.lex(text, { gfm: true, breaks: true }))
    );
  } catch {
    // Thousands of nested quotes overflow the stack.
    return false;
  }
}

export function MarkdownTree({ text }: { text: string }) {
  return useMemo(() => {
    const parsed = parse(text);
    return <div class={parsed ? 'prose' : 'prose plain'}>{parsed || text}</div>;
  }, [text]);
}
