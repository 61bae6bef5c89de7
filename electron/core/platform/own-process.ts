/** What Symscope's own process was started with, for passing on to a program that it runs. */
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

function targetOf(fd: number): string | undefined {
  try {
    return readlinkSync(`/proc/self/fd/${fd}`);
  } catch {
    return undefined;
  }
}

/**
 * Descriptors above 2 that came from the parent, such as MPI's PMI_FD or a shell's `3<file`. Node hides which they
 * are, so its own are told by kind: event queues, pipes with both ends here, and reopened terminals.
 * Call this before opening any file.
 */
export function inheritedDescriptors(): number[] {
  const open = readdirSync('/proc/self/fd').map((name) => ({ fd: Number(name), target: targetOf(Number(name)) }));
  return open
    .filter(({ fd, target }) => {
      if (fd <= 2 || target === undefined || /^(anon_inode:|\/dev\/(null|pts|tty))/.test(target)) return false;
      const sharers = open.filter((other) => other.target === target);
      return !target.startsWith('pipe:') || sharers.length === 1 || sharers.some((other) => other.fd <= 2);
    })
    .map(({ fd }) => fd);
}

/** If so, the terminal sends Ctrl-C to the programs that this process started as well as to it. */
export function isInTerminalForeground(): boolean {
  const stat = readFileSync('/proc/self/stat', 'latin1');
  const [, , group, , , terminalGroup] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return group === terminalGroup;
}
