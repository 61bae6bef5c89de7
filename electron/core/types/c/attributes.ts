import type { Context } from './context.ts';
import { ALIGNMENT_WORDS, ATTRIBUTE_WORDS } from './keywords.ts';
import { parseAlignment } from './names.ts';
import type { Attributes } from './record-layout.ts';
import { DeclarationError } from './tokens.ts';

const LARGEST_ALIGNMENT_BYTES = 16;
/** These change a layout in ways that are not modelled, so passing over them would give wrong values. */
const REFUSED = ['vector_size', 'ext_vector_type', 'mode', 'no_unique_address', 'ms_struct', 'scalar_storage_order'];

function readAlignment(context: Context, into: Attributes): void {
  const hasValue = context.stream.accept('(');
  into.alignBytes = Math.max(into.alignBytes ?? 1, hasValue ? parseAlignment(context) : LARGEST_ALIGNMENT_BYTES);
  if (hasValue) context.stream.expect(')');
}

function readList(context: Context, into: Attributes): void {
  const { stream } = context;
  const start = stream.position;
  stream.skip();
  const end = stream.position;
  for (stream.position = start; stream.position < end; ) {
    const token = stream.next();
    const word = token.text.replace(/^__|__$/g, '');
    if (word === 'packed') into.isPacked = true;
    else if (word === 'aligned' || word === 'align') readAlignment(context, into);
    else if (REFUSED.includes(word)) {
      throw new DeclarationError(token, `The attribute ${word} is not supported. Declare the same layout without it.`);
    } else if (token.kind === 'word' && stream.sees('(')) stream.skip();
  }
}

/** Reads any attributes at the stream's position, and says whether there were some. */
export function parseAttributes(context: Context, into: Attributes): boolean {
  const { stream } = context;
  const start = stream.position;
  for (;;) {
    if (stream.accept(...ALIGNMENT_WORDS)) readAlignment(context, into);
    else if (stream.accept(...ATTRIBUTE_WORDS) || (stream.sees('[') && stream.peek(1).text === '['))
      readList(context, into);
    else return stream.position > start;
  }
}
