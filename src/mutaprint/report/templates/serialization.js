// Decoders for serialization.py.

function readEmbeddedJson(parent) {
  return JSON.parse(parent.querySelector("script").textContent);
}

function decodeBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

function decompress(text) {
  return new Response(new Blob([decodeBase64(text)]).stream().pipeThrough(new DecompressionStream("deflate")));
}

function decodeJson(text) {
  return decompress(text).json();
}

// Returns a function from index to value.
async function decodeIntegers({ length, planes }) {
  const bytes = new Uint8Array(await decompress(planes).arrayBuffer());
  return (index) => {
    let value = 0;
    for (let offset = bytes.length - length + index; offset >= 0; offset -= length) value = 256 * value + bytes[offset];
    return value;
  };
}

// Returns a function from index to boolean.
function decodeMask(text) {
  const bytes = decodeBase64(text);
  return (index) => Boolean((bytes[index >> 3] >> (index & 7)) & 1);
}
