/-- A game with no parameters, whose states are listed. Lean computes that each has a move that lowers the rank. -/
theorem table_solvable {S} {g : Game S} (L : List S) (listed : ∀ s, s ∈ L) (rank : S → Rat)
    (h : ∀ s, g.over s = false → (∀ m ∈ g.moves s, 0 ≤ m.chance) ∧ average (g.moves s) (fun _ => 1) = 1 ∧
      ∃ m ∈ g.moves s, 0 < m.chance ∧ rank m.to < rank s) : Solvable g fun _ => True :=
  solvable_absorbing ⟨⟨L, fun s _ => listed s⟩, fun s p m hm => ⟨(h s p.2).1 m hm, .inr trivial⟩, fun s p => (h s p.2).2.1,
    rank, fun s p => let ⟨m, a, b, c⟩ := (h s p.2).2.2; ⟨m, a, b, .inr c⟩⟩

theorem table_limit {S} {g : Game S} (A : Solvable g fun _ => True) (f gain : Rat → S → Rat) (h : S → Rat)
    (gains : ∀ a s, Limit g s (fun c s => f (a + c) s - f c s) (gain a s))
    (e : ∀ s, (if g.over s then f 0 s else average (g.moves s) fun m => gain m.cost m.to + h m.to) = h s) (s : S) :
    Limit g s f (h s) :=
  limit_by_values A (obeys_expected A f fun a s _ => gains a s) h (fun s _ o => by simpa [o] using e s)
    (fun s p => by simpa [p.2] using e s) s trivial

theorem table_chance {S} {g : Game S} (A : Solvable g fun _ => True) (event : S → Bool) (h : S → Rat) :
    (∀ s, (if g.over s then endsIn g event s else average (g.moves s) fun m => 0 + h m.to) = h s) →
    ∀ s, Limit g s (fun _ s => endsIn g event s) (h s) :=
  table_limit A (fun _ s => endsIn g event s) (fun _ _ => 0) h fun _ _ => limit_congr limit_zero fun _ _ => Rat.sub_self.symm

theorem table_mean {S} {g : Game S} (A : Solvable g fun _ => True) (h : S → Rat) :
    (∀ s, (if g.over s then 0 else average (g.moves s) fun m => m.cost * 1 + 0 + h m.to) = h s) →
    ∀ s, Limit g s (fun c _ => c) (h s) :=
  table_limit A (fun c _ => c) (fun a _ => a * 1 + 0) h fun a s =>
    limit_congr (limit_add a (limit_one A s trivial) limit_zero) fun _ _ => by grind

theorem table_variance {S} {g : Game S} (A : Solvable g fun _ => True) (mean : S → Rat)
    (e : ∀ s, (if g.over s then 0 else average (g.moves s) fun m => m.cost * 1 + 0 + mean m.to) = mean s) (h : S → Rat)
    (k : ∀ s, (if g.over s then (0 : Rat) ^ 2 else
      average (g.moves s) fun m => m.cost ^ 2 * 1 + (2 * m.cost * mean m.to + 0) + h m.to) = h s) (s : S) :
    TendsTo (fun t => expected g (fun c _ => c ^ 2) t s - expected g (fun c _ => c) t s ^ 2) (h s - mean s ^ 2) :=
  have first := table_mean A mean e
  tends_sub (table_limit A (fun c _ => c ^ 2) (fun a s => a ^ 2 * 1 + (2 * a * mean s + 0)) h (fun a s =>
    limit_congr (limit_add (a ^ 2) (limit_one A s trivial) (limit_add (2 * a) (first s) limit_zero))
      fun _ _ => by clear e k first; grind) k s) (tends_square (first s))
