//! Random changes to a basket.

use fastrand::Rng;
use rust_decimal::Decimal;

use crate::baskets::{Basket, Card, Discount, Gift, Line};

impl Basket {
    /// Adds, removes, moves or changes something at any depth.
    pub fn edit(&mut self, rng: &mut Rng) {
        match rng.u8(..12) {
            0 => self.note = word(rng),
            1 => {
                let tag = word(rng);
                if !self.tags.remove(&tag) {
                    self.tags.insert(tag);
                }
            }
            2 if rng.u8(..4) == 0 => self.gift = None,
            2 | 3 => self.gift.get_or_insert_default().edit(rng),
            _ => {
                let sku = loop {
                    let sku = format!("{}{}", word(rng), rng.u8(..50));
                    if self.lines.iter().all(|line| line.sku != sku) {
                        break sku;
                    }
                };
                let new = Line {
                    sku: sku.clone(),
                    ..Line::default()
                };
                match pick(&mut self.lines, new, rng) {
                    Some(line) if rng.u8(..10) == 0 => line.sku = sku,
                    Some(line) => line.edit(rng),
                    None => {}
                }
            }
        }
    }
}

impl Line {
    fn edit(&mut self, rng: &mut Rng) {
        if rng.u8(..5) == 0 {
            self.quantity = rng.i32(..);
        } else if let Some(discount) = pick(&mut self.discounts, Discount::default(), rng) {
            discount.edit(rng);
        }
    }
}

impl Discount {
    fn edit(&mut self, rng: &mut Rng) {
        let step = rng.i16(-2..2) * 100;
        match rng.u8(..8) {
            0 => self.code = word(rng),
            1 => {
                self.amount = rng
                    .bool()
                    .then(|| Decimal::new(rng.i64(-99..99), rng.u32(..3)))
            }
            2 => drop(self.steps.remove(&step)),
            _ => {
                let marks = &mut self.steps.entry(step).or_default().marks;
                if let Some(mark) = pick(marks, 0, rng) {
                    *mark = rng.i64(..);
                }
            }
        }
    }
}

impl Gift {
    fn edit(&mut self, rng: &mut Rng) {
        match pick(&mut self.cards, Card::default(), rng) {
            Some(card) if rng.u8(..4) == 0 => drop(card.words.pop_first()),
            Some(card) => drop(card.words.insert(word(rng), word(rng))),
            None => self.sender = word(rng),
        }
    }
}

fn word(rng: &mut Rng) -> String {
    let words = ["", "a", "A", "é€", "it's", "{\"x\",\\}", "NULL"];
    words[rng.usize(..words.len())].to_owned()
}

/// Removes or moves children, or gives one to change, which may be `new`.
fn pick<'l, T>(list: &'l mut Vec<T>, new: T, rng: &mut Rng) -> Option<&'l mut T> {
    let (at, other) = (rng.usize(..list.len().max(1)), rng.usize(..=list.len()));
    match rng.u8(..12) {
        choice if list.is_empty() || (choice < 3 && list.len() < 6) => {
            list.insert(other, new);
            return list.get_mut(other);
        }
        3 => drop(list.remove(at)),
        4 => list.rotate_left(other),
        5 => rng.shuffle(list),
        _ => return list.get_mut(at),
    }
    None
}
