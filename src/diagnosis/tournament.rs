//! Rounds of disjoint pairs, in which everyone meets everyone.

/// An odd number of positions form a circle. An even count leaves one position in the middle.
pub fn circle(players: usize) -> usize {
    players.saturating_sub(1) | 1
}

/// Positions face each other across the axis through position `round`, which meets the middle or rests.
pub fn tournament(players: &[usize], round: usize) -> Vec<(usize, usize)> {
    let circle = circle(players.len());
    let round = round % circle;
    let facing =
        (1..=circle / 2).map(|step| ((round + step) % circle, (round + circle - step) % circle));
    let middle = (circle < players.len()).then_some((round, circle));
    facing.chain(middle).map(|(a, b)| (players[a], players[b])).collect()
}
