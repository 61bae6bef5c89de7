import { lstatSync, openSync, statSync, unlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { UserError } from '../user-error.ts';

function explain(path: string, code: string | undefined): string {
  switch (code) {
    case 'EEXIST':
      return `${path} exists already. Choose another name, or pass --force to replace it.`;
    case 'ENOENT':
    case 'ENOTDIR':
      return `Cannot write ${path}: there is no folder ${dirname(path)}. Create it, or choose another place.`;
    case 'ENOSPC':
    case 'EDQUOT':
      return `Cannot write ${path}: the disk is full. Free some space, or choose another place.`;
    case 'EACCES':
    case 'EPERM':
    case 'EROFS':
      return `Cannot write ${path}: that folder is not writable. Choose another place.`;
    default:
      return `Cannot write ${path} (${code}). Choose another place.`;
  }
}

/** A new, empty file that only its owner can read: it will hold the program's memory. */
export function createPrivateFile(path: string, overwrite: boolean): number {
  try {
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
      throw new UserError(`${path} is a folder or a device. Give the name of a file to write.`);
    }
    // A new file gets the right mode, and leaves alone anyone who is reading the old one.
    if (overwrite && lstatSync(path, { throwIfNoEntry: false })) unlinkSync(path);
    return openSync(path, 'wx+', 0o600);
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError(explain(path, (cause as NodeJS.ErrnoException).code), { cause });
  }
}
