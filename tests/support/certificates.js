import { execFileSync } from 'node:child_process';
import path from 'node:path';

import { temporaryFolder } from './paths.js';

/** A certificate for 127.0.0.1 that is its own authority, as {file, keyFile}. */
export function loopbackCertificate() {
  const folder = temporaryFolder('certificate');
  const [file, keyFile] = ['certificate.pem', 'key.pem'].map((name) => path.join(folder, name));
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];
  const names = ['-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const files = ['-out', file, '-keyout', keyFile];
  execFileSync('openssl', ['req', '-x509', '-days', '2', ...key, ...names, ...files], {
    stdio: 'pipe',
  });
  return { file, keyFile };
}
