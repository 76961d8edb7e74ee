import type { ComponentChildren } from 'preact';

interface HeadingProps {
  title: string;
  about: string;
  children?: ComponentChildren;
}

export function Heading({ title, about, children }: HeadingProps) {
  return (
    <div class="section-head wraps">
      <div class="grow">
        <h1>{title}</h1>
        <p class="muted">{about}</p>
      </div>
      <div class="actions">{children}</div>
    </div>
  );
}

interface RowProps {
  name: ComponentChildren;
  about?: ComponentChildren;
  tags?: unknown[];
  children?: ComponentChildren;
}

export function Row({ name, about, tags = [], children }: RowProps) {
  return (
    <li class="row">
      <div class="grow">
        <div class="row-title">
          <strong>{name}</strong>
          {tags.filter(Boolean).map((tag) => (
            <span class="pill">{tag as string}</span>
          ))}
        </div>
        {about && <p class="muted">{about}</p>}
      </div>
      <div class="row-controls">{children}</div>
    </li>
  );
}
