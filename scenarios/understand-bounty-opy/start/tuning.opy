# All the numbers worth tuning are here.

#!define KILL_GOLD 10
#!define STREAK_NEEDED 3
#!define SHOP_RADIUS 3

# Seconds, wherever the mode needs a short while
#!define PAUSE 5

#!define pay(player, amount) player.gold += amount
#!define isAtShop(player) distance(player.getPosition(), shop) <= SHOP_RADIUS

enum Item:
    BANDAGE,
    BOOTS,
    ARMOUR
