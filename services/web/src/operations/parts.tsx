// What the sections of the operations page share.
import type { Control } from '@schema';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { Age } from '../ui/Age';
import { Button } from '../ui/Button';
import { TextField } from '../ui/Form';
import { FormButton, type FormButtonProps } from '../ui/FormButton';
import { Link } from '../ui/Link';
import { Loading, ProblemNote } from '../ui/Note';
import { type Polled, pollNow, usePoll } from '../ui/polling';

export const PAGE_SIZE = 20;
export const LIST_REST_MS = 2000;

export const figure = (number: number) => number.toLocaleString('en', { maximumFractionDigits: 1 });

/** `launcher 2`, but not `launcher launcher-2`. */
export function replicaName({
  service = '',
  instance = '',
}: {
  service?: string;
  instance?: string;
}) {
  return instance.startsWith(service) ? instance : `${service} ${instance}`;
}

export interface Paged<Page> extends Polled<Page> {
  /** What goes below the list: its buttons, or why it is not there. */
  foot: ComponentChildren;
}

/** Polls one page of a list, however long the list is. */
export function usePaged<Page extends { next_cursor?: string }>(
  load: (page: { limit: number; cursor?: string }, signal: AbortSignal) => Promise<Page>,
  { limit = PAGE_SIZE, restMs = LIST_REST_MS } = {},
): Paged<Page> {
  const [trail, setTrail] = useState<string[]>([]);
  const { data, problem } = usePoll(
    (signal) => load({ limit, cursor: trail.at(-1) }, signal),
    [trail],
    restMs,
  );
  const next = data?.next_cursor;
  const foot = (
    <>
      <ProblemNote problem={problem} />
      {!data && !problem && <Loading />}
      <div class="actions">
        {trail.length > 0 && (
          <Button onClick={() => setTrail(trail.slice(0, -1))}>Previous page</Button>
        )}
        {next && (
          <Button onClick={() => next !== trail.at(-1) && setTrail([...trail, next])}>
            Next page
          </Button>
        )}
      </div>
    </>
  );
  return { data, problem, foot };
}

/** A list that is all here, of which only the start shows until the user asks. */
export function Few({ children }: { children: ComponentChildren[] }) {
  const [all, setAll] = useState(false);
  return (
    <>
      <ul class="rows">{all ? children : children.slice(0, PAGE_SIZE)}</ul>
      {children.length > PAGE_SIZE && (
        <div class="actions">
          <Button onClick={() => setAll(!all)}>
            {all ? 'Show fewer' : `Show all ${children.length}`}
          </Button>
        </div>
      )}
    </>
  );
}

/** A form whose effect shows on the page at once. */
export function Act({ onSubmit, ...rest }: FormButtonProps) {
  return <FormButton {...rest} onSubmit={(values) => onSubmit(values).then(pollNow)} />;
}

export function ReasonField({ autofocus = true }) {
  return (
    <TextField
      label="Reason"
      name="reason"
      hint="Optional. It is recorded with your token's name."
      autofocus={autofocus}
    />
  );
}

export function Attribution({ control }: { control: Control }) {
  return (
    <>
      By {control.actor} <Age of={control.created_at} />
      {control.reason && `: ${control.reason}`}
    </>
  );
}

export function RowLink({ href, children }: { href: string; children: ComponentChildren }) {
  return (
    <Link href={href} class="row-link">
      {children}
    </Link>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="stack" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Figures({ values }: { values: Record<string, ComponentChildren> }) {
  return (
    <dl class="figures">
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
