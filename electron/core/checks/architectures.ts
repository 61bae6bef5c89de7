// Which GPUs can run which code.

/** Machine code runs within its major version and PTX on anything later. Code with a suffix is more particular. */
export function runsOn(architecture: string, sm: number): boolean {
  const [, kind, number, suffix] = /^(sm|compute)_(\d+)([af]?)$/.exec(architecture) ?? [];
  const built = Number(number);
  if (suffix === 'a') return built === sm;
  const isSameMajor = Math.floor(built / 10) === Math.floor(sm / 10);
  return built <= sm && (isSameMajor || (kind === 'compute' && suffix === ''));
}
