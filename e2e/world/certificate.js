import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/**
 * Gives a world's person a client certificate, before their Chrome starts. It is also good for a
 * server on localhost, for which it is returned. On Linux, Chrome keeps these in the home folder.
 */
export function giveCertificate({ dir }) {
  const run = (command) => execFileSync('sh', ['-c', command], { cwd: dir, stdio: 'pipe' });
  run('openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=staff -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem');
  run('openssl pkcs12 -export -inkey key.pem -in cert.pem -name staff -passout pass: -out staff.p12');
  run('mkdir -p .pki/nssdb && certutil -d sql:.pki/nssdb -N --empty-password');
  run('pk12util -d sql:.pki/nssdb -i staff.p12 -W "" && certutil -d sql:.pki/nssdb -M -n staff -t CP,,');
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => fs.readFileSync(path.join(dir, name)));
  return { key, cert };
}
