/** Passes over functions. What only resembles one, such as a call of an unknown macro, is left to fail as data. */
import { AFTER_PARAMETERS, BASIC_WORDS, CALL_LIKE_WORDS, isSpecifierKeyword, RECORD_WORDS } from './keywords.ts';
import type { TokenStream } from './token-stream.ts';

export interface SkippedFunction {
  readonly isVirtual: boolean;
  /** A constructor, destructor or copy assignment written by hand. */
  readonly isSpecial: boolean;
}

/** Moves to the parameter list, and says whether there is one. */
function findParameters(stream: TokenStream): boolean {
  while (!stream.isAtEnd && !stream.sees(';', '{', '}', '=', ':', ',', 'typedef', 'using')) {
    if (stream.accept('operator')) {
      if (stream.sees('(')) stream.skip();
      stream.skipTo('(', ';');
      return stream.sees('(');
    }
    if (stream.sees('(')) return !['*', '&'].includes(stream.peek(1).text) && stream.peek(1).kind !== 'number';
    if (stream.sees('<')) stream.skipAngles();
    else {
      stream.accept(...CALL_LIKE_WORDS);
      stream.skip();
    }
  }
  return false;
}

function skipRest(stream: TokenStream): void {
  let hasInitialisers = false;
  for (;;) {
    stream.skipTo(';', '{', ':');
    if (stream.accept(':')) hasInitialisers = true;
    else if (!stream.sees('{')) break;
    else {
      const isBody = !hasInitialisers || [')', '}', '...'].includes(stream.peek(-1).text);
      stream.skip();
      if (isBody) return;
    }
  }
  stream.expect(';');
}

/** Whether `int a` lacks its ';' before a function, or `float3 b ALIGN(N);` ends in a macro. */
function hidesMember(head: readonly string[], parameters: readonly string[]): boolean {
  const isName = (text = ''): boolean =>
    /^(?!__)[\p{L}_]/u.test(text) && !isSpecifierKeyword(text) && text !== 'operator';
  const followsMember = head.some(
    (text, i) => BASIC_WORDS.includes(text) && isName(head[i + 1]) && /^\w/.test(head[i + 2] ?? ''),
  );
  const endsInMacro = /^[A-Z_]{3,}$/.test(head.at(-1) ?? '') && parameters.length === 3 && isName(parameters[1]);
  return followsMember || (endsInMacro && isName(head.at(-2)) && isName(head.at(-3)));
}

/** `recordName` is given inside a struct. Leaves the stream alone unless a function starts here. */
export function skipFunction(stream: TokenStream, recordName?: string): SkippedFunction | undefined {
  const ahead = stream.fork();
  if (!findParameters(ahead)) return undefined;
  const head = stream.tokens.slice(stream.position, ahead.position).map((token) => token.text);
  const isConstructor = head.at(-1) === recordName && !head.includes('operator');
  const parametersStart = ahead.position;
  ahead.skip();
  const parameters = stream.tokens.slice(parametersStart, ahead.position).map((token) => token.text);
  const isData = recordName !== undefined && !isConstructor && (head.length < 2 || hidesMember(head, parameters));
  if (isData || !ahead.sees(...AFTER_PARAMETERS) || RECORD_WORDS.includes(head.at(-2) ?? '')) {
    return undefined;
  }
  skipRest(ahead);
  stream.position = ahead.position;
  const isCopyAssignment = head.at(-1) === '=' && parameters.includes(recordName ?? '') && !parameters.includes('&&');
  const isDefaulted = ['default', 'delete'].includes(stream.peek(-2).text);
  return { isVirtual: head.includes('virtual'), isSpecial: (isConstructor || isCopyAssignment) && !isDefaulted };
}
