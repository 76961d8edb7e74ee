import type { JSX } from 'preact';

import { Icon, type IconName } from './Icon';

interface Props extends JSX.ButtonHTMLAttributes<HTMLButtonElement> {
  look?: 'primary' | 'quiet' | 'danger';
  icon?: IconName;
  /** Names a button that shows only its icon. */
  label?: string;
}

export function Button({ look, icon, label, children, ...rest }: Props) {
  const classes = `button ${look ?? ''} ${children ? '' : 'square'}`;
  return (
    <button type="button" class={classes} aria-label={label} title={label} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
