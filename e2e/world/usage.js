// What a process costs, from Linux's /proc.
import fs from 'node:fs';

export const residentMB = (pid) => Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmRSS:\s+(\d+)/)[1]) / 1024;

export const descriptors = (pid) => fs.readdirSync(`/proc/${pid}/fd`).length;

export function cpuSeconds(pid) {
  const threads = fs.readdirSync(`/proc/${pid}/task`);
  return threads.reduce((sum, thread) => sum + parseInt(fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1e9, 0);
}
