export const ABSENT = {};
