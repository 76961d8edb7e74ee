import { type Operations, type Problem, ROUTES } from '@schema';

import { signOut, token, workspace } from './credentials';

export type Request<Name extends keyof Operations> = Operations[Name]['request'];
export type Result<Name extends keyof Operations> = Operations[Name]['result'];

export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

const UNREACHABLE: Problem = {
  status: 0,
  code: 'unreachable',
  detail: 'could not reach Slipway',
  hint: 'Check your connection and that Slipway is running, then try again.',
};

export function problemOf(error: unknown): Problem {
  return error instanceof ApiError ? error.problem : { status: 0, detail: String(error) };
}

/** No verdict came back, so the request may have taken effect. */
export function isOutcomeUnknown({ status }: Problem): boolean {
  return status === 0 || status >= 500;
}

async function readProblem(response: Response): Promise<Problem> {
  // A proxy in front of the gateway may answer with a page of its own.
  return response.headers.get('content-type')?.includes('problem+json')
    ? ((await response.json()) as Problem)
    : { status: response.status, detail: `the server answered with status ${response.status}` };
}

function toHttp(name: keyof Operations, request: object, file?: Blob) {
  const [method, template, takesWorkspace] = ROUTES[name];
  const fields = new Map<string, unknown>(Object.entries(request));
  const path = template.replace(/\{(\w+)\}/g, (_, field: string) => {
    const value = String(fields.get(field));
    fields.delete(field);
    return encodeURIComponent(value);
  });
  const hasJsonBody = !file && method !== 'GET' && method !== 'DELETE';
  const query = new URLSearchParams();
  if (takesWorkspace && workspace.value && !fields.has('workspace_id')) {
    query.set('workspace_id', workspace.value);
  }
  for (const [field, value] of hasJsonBody ? [] : fields) {
    if (value !== undefined && value !== '') {
      query.set(field, (value as string | number | boolean).toString());
    }
  }
  const body = hasJsonBody ? JSON.stringify(Object.fromEntries(fields)) : file;
  return { url: `${path}?${query}`, method, body };
}

interface SendOptions {
  signal?: AbortSignal;
  file?: Blob;
  /** A token to use instead of the saved one. */
  secret?: string;
}

/** The response of an operation that succeeded. Anything else throws an ApiError. */
export async function send<Name extends keyof Operations>(
  name: Name,
  request: Request<Name>,
  { signal, file, secret = token.value }: SendOptions = {},
): Promise<Response> {
  const { url, method, body } = toHttp(name, request, file);
  const headers = { authorization: `Bearer ${secret}`, 'content-type': 'application/json' };
  const response = await fetch(url, { method, body, headers, signal }).catch(() => {
    throw new ApiError(UNREACHABLE);
  });
  if (response.status === 401 && secret === token.value) {
    signOut('Slipway does not know that token. It may have been revoked.');
  }
  if (!response.ok) {
    throw new ApiError(await readProblem(response));
  }
  return response;
}

export async function call<Name extends keyof Operations>(
  name: Name,
  request: Request<Name>,
  signal?: AbortSignal,
): Promise<Result<Name>> {
  return (await (await send(name, request, { signal })).json()) as Result<Name>;
}

export async function everyPage<Page extends { next_cursor?: string }>(
  read: (cursor?: string) => Promise<Page>,
): Promise<Page[]> {
  const pages: Page[] = [];
  do {
    pages.push(await read(pages.at(-1)?.next_cursor));
  } while (pages.at(-1)?.next_cursor);
  return pages;
}

/** An `external_id`, so that sending a form again after a lost reply does not repeat its effect. */
export function newRequestKey(): string {
  return `web-${crypto.getRandomValues(new BigUint64Array(2)).join('-')}`;
}
