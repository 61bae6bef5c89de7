import { addon } from './native.ts';

/** The name in full, with a function's parameters, without what nvcc adds to internal names. Others pass unchanged. */
export function demangle(elfName: string): string {
  return addon().demangle(elfName);
}

/** As the user wrote it: `ns::table`, `step<float>`, and `step::calls` for a function's static. */
export function displayName(elfName: string): string {
  return addon().displayName(elfName);
}
