const PROBE_MS = 5000;

/** Whether a download can be expected to work. Out of reach, the downloaders themselves hang. */
export async function isInReach(mirror: string | undefined, usualUrl: string): Promise<boolean> {
  try {
    const response = await fetch(mirror ?? usualUrl, { method: 'HEAD', signal: AbortSignal.timeout(PROBE_MS) });
    // A mirror need not list its folder.
    return response.ok || mirror !== undefined;
  } catch {
    return false;
  }
}
