import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import { temporaryFolder } from './paths.js';

export const GIT_ENVIRONMENT = {
  PATH: process.env.PATH,
  LC_ALL: 'C',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.invalid',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.invalid',
};

/** Runs git in a folder and returns its output. It blocks, so it cannot talk to a GitServer. */
export function git(folder, ...args) {
  const options = { cwd: folder, env: GIT_ENVIRONMENT, encoding: 'utf8', stdio: 'pipe' };
  return execFileSync('git', ['-c', 'protocol.file.allow=always', ...args], options).trimEnd();
}

/** A git repository in a temporary folder: a bare origin, or a clone with a working tree. */
export class Repository {
  constructor(folder) {
    this.path = folder;
    this.url = pathToFileURL(folder).href;
  }

  /** A bare repository with one commit of `files` on `branch`, or with none if `empty`. */
  static origin({ branch = 'main', files = { 'README.md': 'hello\n' }, empty = false } = {}) {
    const origin = new Repository(temporaryFolder('origin'));
    origin.git('init', '--bare', `--initial-branch=${branch}`);
    if (!empty) {
      origin.commitTo(branch, files);
    }
    return origin;
  }

  git(...args) {
    return git(this.path, ...args);
  }

  /** The commit that a revision names. */
  head(revision = 'HEAD') {
    return this.git('rev-parse', '--verify', revision);
  }

  branches() {
    const names = this.git('for-each-ref', '--format=%(refname:short)', 'refs/heads');
    return names.split('\n').filter(Boolean);
  }

  clone() {
    const folder = temporaryFolder('clone');
    git(folder, 'clone', '--', this.path, '.');
    return new Repository(folder);
  }

  /** Writes files, given as {path: text}, in the working tree. */
  write(files) {
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(this.path, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, text);
    }
  }

  read(name) {
    return fs.readFileSync(path.join(this.path, name), 'utf8');
  }

  /** Writes files, commits the whole working tree, and returns the commit. */
  commit(files, message = 'Change some files') {
    this.write(files);
    this.git('add', '--all');
    this.git('commit', '--allow-empty', '--message', message);
    return this.head();
  }

  /** Adds a commit to a branch, or a full ref, of an origin. A new one starts at the default. */
  commitTo(branch, files) {
    const ref = branch.startsWith('refs/') ? branch : `refs/heads/${branch}`;
    const clone = this.clone();
    if (this.git('for-each-ref', ref)) {
      clone.git('fetch', 'origin', ref);
      clone.git('checkout', '--detach', 'FETCH_HEAD');
    }
    const commit = clone.commit(files, `Change ${branch}`);
    clone.git('push', 'origin', `HEAD:${ref}`);
    return commit;
  }

  setDefaultBranch(branch) {
    this.git('symbolic-ref', 'HEAD', `refs/heads/${branch}`);
  }

  deleteBranch(branch) {
    this.git('update-ref', '-d', `refs/heads/${branch}`);
  }
}
