import type { JSX } from 'preact';

import { navigate } from '../state/router';

interface Props extends JSX.AnchorHTMLAttributes<HTMLAnchorElement> {
  href: string;
  /** What a plain click does instead of going to `href`. */
  onFollow?: () => void;
}

/** A link within the app. A click with a modifier key is left to the browser. */
export function Link({ onFollow, ...rest }: Props) {
  function onClick(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) {
      return;
    }
    event.preventDefault();
    if (onFollow) {
      onFollow();
    } else {
      navigate(rest.href);
    }
  }
  return <a {...rest} onClick={onClick} />;
}
