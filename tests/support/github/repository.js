const SOME_TIME = '2026-02-03T04:05:06Z';

function declined(error) {
  const errors = [{ resource: 'PullRequest', ...error }];
  return { status: 422, body: { message: 'Validation Failed', errors } };
}

/** One repository of the GitHub stand-in. Its fields may be changed at any time. */
export class GitHubRepository {
  /** Each is {number, state, branch, base, title, body, draft, fork}; `state` may be "merged". */
  pullRequests = [];
  /** Each request so far, as {method, path, query, headers, body, status}. */
  requests = [];
  /** The most pull requests on a page. */
  pageSize = 100;
  /** Lists every pull request, whatever head is asked for. */
  ignoresHead = false;
  /**
   * Called with each request and the reply that it would get. It may wait, and may return another
   * reply: {status, headers, body}, or {status, headers, raw} for one that is not validated.
   */
  intercept;

  /** `origin` is the git Repository whose branches pull requests are opened from. */
  constructor(fullName, id, origin) {
    Object.assign(this, { fullName, id, origin });
  }

  /** Adds a pull request. With an origin, its refs/pull/N/head is made too. */
  add(fields = {}) {
    const number = this.pullRequests.length + 1;
    const defaults = { state: 'open', branch: `change-${number}`, base: 'main', draft: false };
    const pullRequest = { number, title: `Change ${number}`, ...defaults, ...fields };
    this.pullRequests.push(pullRequest);
    const pushed = this.origin?.branches().includes(pullRequest.branch);
    const head = pushed ? `refs/heads/${pullRequest.branch}` : 'HEAD';
    this.origin?.git('update-ref', `refs/pull/${pullRequest.number}/head`, head);
    return pullRequest;
  }

  /** Keeps replies back, as they were when asked for, until the result is called. */
  hold() {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    this.intercept = () => released;
    return () => {
      this.intercept = undefined;
      release();
    };
  }

  #describe({ number, state, branch, base, title, body, draft, fork }) {
    return {
      number,
      title,
      draft,
      body: body ?? null,
      html_url: `https://github.invalid/${this.fullName}/pull/${number}`,
      state: state === 'open' ? 'open' : 'closed',
      merged_at: state === 'merged' ? SOME_TIME : null,
      head: { ref: branch, repo: { full_name: fork ?? this.fullName } },
      base: { ref: base, repo: { full_name: this.fullName } },
    };
  }

  get(number) {
    const found = this.pullRequests.find((one) => one.number === number);
    return found
      ? { status: 200, body: { ...this.#describe(found), merged: found.state === 'merged' } }
      : { status: 404, body: { message: 'Not Found' } };
  }

  list(url) {
    const { head, state = 'open', page = 1, per_page = 30 } = Object.fromEntries(url.searchParams);
    const headOf = (one) => `${(one.fork ?? this.fullName).split('/')[0]}:${one.branch}`;
    const found = this.pullRequests
      // Like GitHub, it ignores a head without an owner.
      .filter((one) => this.ignoresHead || !head?.includes(':') || headOf(one) === head)
      .filter((one) => state === 'all' || (one.state === 'open') === (state === 'open'))
      .reverse();
    const size = Math.min(per_page, this.pageSize);
    const next = new URL(url);
    next.searchParams.set('page', Number(page) + 1);
    const headers = found.length > page * size ? { link: `<${next}>; rel="next"` } : {};
    const items = found.slice((page - 1) * size, page * size);
    return { status: 200, headers, body: items.map((one) => this.#describe(one)) };
  }

  create({ head, base, title, body, draft }) {
    const branches = this.origin?.branches() ?? [];
    for (const [field, branch] of Object.entries({ base, head })) {
      if (!branches.includes(branch)) {
        return declined({ field, code: 'invalid' });
      }
    }
    const isSame = (one) => one.state === 'open' && one.branch === head && one.base === base;
    if (this.pullRequests.some(isSame)) {
      return declined({ code: 'custom', message: `A pull request already exists for ${head}.` });
    }
    if (!this.origin.git('rev-list', `refs/heads/${base}..refs/heads/${head}`)) {
      return declined({ code: 'custom', message: `No commits between ${base} and ${head}` });
    }
    const made = this.add({ branch: head, base, title, body, draft });
    return { ...this.get(made.number), status: 201 };
  }
}
