export function addToUtil() {}
